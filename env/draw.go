package env

// Drawer is a world, or a [Solo], that the board can show as a policy plays it.
type Drawer interface {
	// Draw is called after a Reset or a Step, and never in training. It must not change the world.
	Draw(c Canvas)
}

// Canvas takes one picture, in the world's own units, with y upward. Later shapes cover earlier
// ones. Surefoot implements it, and may give it more methods.
type Canvas interface {
	// View says which part of the plane to show. A picture needs one.
	View(left, bottom, right, top float64)
	// Pace says for how many seconds to show the picture. The default is the spec's Interval, or a twentieth.
	Pace(seconds float64)
	// Line joins points, given as x, y, x, y and so on. A width of 0 is a hairline.
	Line(colour Colour, width float64, points ...float64)
	// Polygon fills the shape that has these corners.
	Polygon(colour Colour, points ...float64)
	// Circle fills a disc.
	Circle(colour Colour, x, y, radius float64)
	// Text writes a line that is centred on a point. The size is its height.
	Text(colour Colour, x, y, size float64, text string)
}

// Colour is one of the constants, which suit both a light page and a dark one, or else
// "#rrggbb" or "#rrggbbaa".
type Colour string

// From the colour of text to one that is barely seen, and then the hues.
const (
	Ink   Colour = "ink"
	Grey  Colour = "grey"
	Faint Colour = "faint"

	Blue   Colour = "blue"
	Orange Colour = "orange"
	Green  Colour = "green"
	Red    Colour = "red"
)

func (s solo) Draw(c Canvas) {
	if drawer, ok := s.world.(Drawer); ok {
		drawer.Draw(c)
	}
}
