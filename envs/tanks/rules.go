package tanks

import "math"

// The rules use only whole numbers, so a seed gives the same match on every processor, and in examples/tanks.
// Lengths are in the field's own units, and times in steps.
const (
	maxTeamSize = 8
	matchSteps  = 600
	stepSeconds = 0.2

	// The field's centre is 0, 0. The rail runs along x, as far as each goal.
	halfLength, halfWidth = 1400, 600
	goalLine              = 600
	// Tanks spawn this far behind the cart, wherever it is. Fixed bases would favour the team that is losing, and so
	// leave each match to its last fight.
	spawnDistance, spawnWidth = 800, 400

	cartReach = 250
	cartSpeed = 2 // for each tank by which one team outnumbers the other within reach

	tankWidth                  = 80
	fullHealth                 = 9
	shieldedDamage, openDamage = 1, 3
	reloadSteps                = 4

	defaultRespawnSteps, defaultGunRange = 15, 450
)

// drives are the choices of the head drive, along a tank's own axes: stay, forward, and so on anticlockwise.
var drives = [...]vector{{0, 0}, {40, 0}, {28, 28}, {0, 40}, {-28, 28}, {-40, 0}, {-28, -28}, {0, -40}, {28, -28}}

type vector struct{ X, Y int64 }

func (v vector) plus(w vector) vector  { return vector{v.X + w.X, v.Y + w.Y} }
func (v vector) minus(w vector) vector { return vector{v.X - w.X, v.Y - w.Y} }
func (v vector) times(k int64) vector  { return vector{k * v.X, k * v.Y} }
func (v vector) dot(w vector) int64    { return v.X*w.X + v.Y*w.Y }
func (v vector) squared() int64        { return v.dot(v) }
func (v vector) within(r int64) bool   { return v.squared() <= r*r }

func (v vector) length() float64 { return math.Sqrt(float64(v.squared())) }

// unit is the length of a direction.
const unit = 1000

// direction is that of a vector which is not zero.
func (v vector) direction() vector {
	length := int64(v.times(unit).length())
	return vector{v.X * unit * unit / length, v.Y * unit * unit / length}
}

// turned is the vector turned as far as a direction is from the x axis.
func (v vector) turned(by vector) vector {
	return vector{(v.X*by.X - v.Y*by.Y) / unit, (v.X*by.Y + v.Y*by.X) / unit}
}

type tank struct {
	Position vector
	// Heading is the direction of its last shot. Its shield faces that way.
	Heading vector
	Health  int64
	Reload  int64     // steps until it can fire
	Wait    int64     // steps until it comes back, if it has no health
	Shot    [2]vector // where its shot of the last step began and ended
}

func (t *tank) alive() bool { return t.Health > 0 }

// local gives a vector along the tank's own axes: forward, and to its left.
func (t *tank) local(v vector) vector { return v.turned(vector{t.Heading.X, -t.Heading.Y}) }

// damageFrom is what a shot from a place would cost. The shield covers 30 degrees to each side of the heading.
func (t *tank) damageFrom(place vector) int64 {
	way := place.minus(t.Position)
	along := way.dot(t.Heading)
	if along > 0 && 4*along*along >= 3*way.squared()*t.Heading.squared() {
		return shieldedDamage
	}
	return openDamage
}

// driven is where a drive takes a tank. It stays if another is in its way.
func (t *tank) driven(drive vector, others []tank) vector {
	next := t.Position.plus(drive.turned(t.Heading))
	next = vector{min(max(next.X, -halfLength), halfLength), min(max(next.Y, -halfWidth), halfWidth)}
	for i := range others {
		// No drive brings a tank nearer to itself, so others may include it.
		other, gap := &others[i], others[i].Position.minus(next)
		if other.alive() && gap.within(tankWidth) && gap.squared() < other.Position.minus(t.Position).squared() {
			return t.Position
		}
	}
	return next
}

// dice is SplitMix64, which is as short to write in any other language.
type dice uint64

// between draws a whole number from low to high.
func (d *dice) between(low, high int64) int64 {
	*d += 0x9e3779b97f4a7c15
	z := uint64(*d)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return low + int64((z^z>>31)%uint64(high-low+1))
}
