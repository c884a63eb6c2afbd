package video

import (
	"image"
	"math"
)

// point is in pixels, with y downward.
type point struct{ x, y float64 }

func (p point) plus(q point, times float64) point { return point{p.x + times*q.x, p.y + times*q.y} }

// toward is the point a share of the way to another.
func (p point) toward(q point, share float64) point { return p.plus(q.plus(p, -1), share) }

// polygon is a list of corners. Two that overlap add up if they wind the same way, and otherwise leave a hole.
type polygon []point

// disc winds the same way as the parts of a stroke.
func disc(centre point, radius float64) polygon {
	corners := make(polygon, int(min(12+2*radius, 256)))
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(len(corners)))
		corners[i] = centre.plus(point{cos, sin}, radius)
	}
	return corners
}

// stroke covers a line that has round ends and joins.
func stroke(points []point, width float64) (polygons []polygon) {
	for i, to := range points {
		polygons = append(polygons, disc(to, width/2))
		from := points[max(i-1, 0)]
		if length := math.Hypot(to.x-from.x, to.y-from.y); length > 0 {
			across, halfWidth := point{to.y - from.y, from.x - to.x}, width/2/length
			polygons = append(polygons, polygon{
				from.plus(across, halfWidth), to.plus(across, halfWidth),
				to.plus(across, -halfWidth), from.plus(across, -halfWidth),
			})
		}
	}
	return polygons
}

// clip gives the part that is within a frame. The rasterizer would take for ever over a corner that is far off.
func (p polygon) clip(size image.Point) polygon {
	width, height := float64(size.X), float64(size.Y)
	p = p.within(func(q point) float64 { return q.x })
	p = p.within(func(q point) float64 { return q.y })
	p = p.within(func(q point) float64 { return width - q.x })
	p = p.within(func(q point) float64 { return height - q.y })
	for i, q := range p { // rounding may leave outside what came from very far
		p[i] = point{min(max(q.x, 0), width), min(max(q.y, 0), height)}
	}
	return p
}

// within gives the part on one side of a line, where the distance from it is not negative.
func (p polygon) within(distance func(point) float64) (kept polygon) {
	for i, from := range p {
		to := p[(i+1)%len(p)]
		before := distance(from)
		after := distance(to)
		if before >= 0 {
			kept = append(kept, from)
		}
		if (before >= 0) != (after >= 0) {
			kept = append(kept, from.toward(to, before/(before-after)))
		}
	}
	return kept
}
