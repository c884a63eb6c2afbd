package replay

// futures lists, for each row, the later rows of the same life. It holds nothing that the links do not, and only
// saves following them. The methods that change it do nothing to a nil one.
type futures struct{ places []place }

// place is where a row is in its life. The life is nil for a row that is linked to no other.
type place struct {
	life *life
	age  int
}

// life has the rows of one that the buffer still holds. The first is at the age of first.
type life struct {
	rows  []uint32
	first int
}

// after gives the rows that follow one.
func (f *futures) after(row int) []uint32 {
	p := f.places[row]
	if p.life == nil {
		return nil
	}
	return p.life.rows[p.age-p.life.first+1:]
}

// clear readies a row for a new observation. Any that it held was the oldest, and so the first of its life.
func (f *futures) clear(row int) {
	switch {
	case f == nil:
	case row == len(f.places):
		f.places = append(f.places, place{})
	case f.places[row].life != nil:
		l := f.places[row].life
		l.rows = l.rows[1:]
		l.first++
		f.places[row] = place{}
	}
}

// link adds a row to the life whose latest is from.
func (f *futures) link(from, to int) {
	if f == nil {
		return
	}
	p := &f.places[from]
	if p.life == nil {
		*p = place{life: &life{rows: []uint32{uint32(from)}}}
	}
	p.life.rows = append(p.life.rows, uint32(to))
	f.places[to] = place{p.life, p.age + 1}
}

// cut makes another life of the rows after one.
func (f *futures) cut(row int) {
	if f == nil || f.places[row].life == nil {
		return
	}
	before, rest := f.places[row].life, &life{rows: f.after(row)}
	kept := len(before.rows) - len(rest.rows)
	before.rows = before.rows[:kept:kept]
	for age, later := range rest.rows {
		f.places[later] = place{rest, age}
	}
}

// rebuild follows the links of a buffer that has been restored, from its oldest row on.
func (f *futures) rebuild(b *Buffer) {
	if f == nil {
		return
	}
	f.places = make([]place, b.rows())
	for count := b.Written - int64(b.rows()); count < b.Written; count++ {
		row := int(count % int64(b.capacity))
		if link := b.row(row)[linkAt]; link < lastStep {
			f.link(row, int(link))
		}
	}
}
