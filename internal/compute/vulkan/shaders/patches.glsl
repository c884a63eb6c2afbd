// The patches of a feature map, as a product's A: a row for each place of a window in each of the extent's rows,
// and a column for each tap. They are read where they lie. Coordinates that are before the map wrap round past its end.

// A place is its x, its y, and the extent's row.
uvec3 placeOf(uint number) {
    uint line = number / placesAcross;
    return uvec3(number - line * placesAcross, line % placesDown, line / placesDown);
}

uvec3 nextPlace(uvec3 p) {
    if (p.x + 1 < placesAcross) return uvec3(p.x + 1, p.y, p.z);
    return p.y + 1 < placesDown ? uvec3(0, p.y + 1, p.z) : uvec3(0, 0, p.z + 1);
}

// Reports whether a tap is on the map, and gives its place in A.
bool findTap(uvec3 place, uint tap, out uint at) {
    uint windowLine = windowSize * mapChannels, mapLine = mapWidth * mapChannels;
    uvec2 corner = place.xy * windowStride - border;
    uint y = corner.y + tap / windowLine, along = corner.x * mapChannels + tap % windowLine;
    at = place.z * aStride + y * mapLine + along;
    return tap < size && y < mapHeight && along < mapLine;
}

vec4 fourTaps(uvec3 place, uint tap) {
    vec4 values = vec4(0);
    uint at;
    if (SOURCE == PATCHES) {
        if (findTap(place, tap, at)) values = a[at / 4];
        return values;
    }
    [[unroll]] for (uint i = 0; i < 4; i++) {
        if (findTap(place, tap + i, at)) values[i] = a[at / 4][at % 4];
    }
    return values;
}

// The rest is for the gradient of a convolution's input. That map is cut into cells of one stride each way, and a layer
// of the grid takes the same position of every cell. Those positions all meet the same taps of the convolution, so
// their gradient is a convolution of the output's gradient with just those taps, turned round.
uvec2 placeInCell() { return uvec2(gl_WorkGroupID.z % cellSize, gl_WorkGroupID.z / cellSize); }

// Reports whether a step of depth meets any weights, and gives their place in B for the first of C's columns.
bool findWeights(uint k, out uint at) {
    uint position = k / mapChannels;
    uvec2 turned = windowSize - 1 - uvec2(position % windowSize, position / windowSize);
    uvec2 tap = placeInCell() + cellSize * turned;
    at = bAt + (tap.y * kernelSize + tap.x) * columns * bStride + k % mapChannels;
    return tap.x < kernelSize && tap.y < kernelSize;
}

// Reports whether a cell's position is on the input's map, and gives its row of C.
bool findPosition(uint cell, out uint row) {
    uvec3 place = placeOf(cell);
    uvec2 position = place.xy * cellSize + placeInCell() - cellShift;
    row = (place.z * inputHeight + position.y) * inputWidth + position.x;
    return position.x < inputWidth && position.y < inputHeight;
}
