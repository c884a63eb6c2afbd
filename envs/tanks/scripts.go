package tanks

import (
	"math"

	"github.com/surefoot-rl/surefoot/env"
)

// view is what a script reads from an observation, with the tank itself at 0, 0 and facing along x. It
// knows no more than a policy does.
type view struct {
	self tank
	cart vector
	// others holds the mates, and then the enemies. One that is not there has no health.
	others [matesSeen + enemiesSeen]tank
}

func readView(obs []float32) (v view) {
	at := func(i int) vector { return vector{int64(obs[i]), int64(obs[i+1])} }
	v.self = tank{Heading: vector{unit, 0}, Health: int64(obs[obsHealth])}
	v.cart = at(obsCart)
	other := func(i int) tank { return tank{Position: at(i + otherOffset), Health: int64(obs[i+otherHealth])} }
	for n := range matesSeen {
		v.mates()[n] = other(obsMates + n*mateSize)
	}
	for n := range enemiesSeen {
		v.enemies()[n] = other(obsEnemies + n*enemySize)
		v.enemies()[n].Heading = at(obsEnemies + n*enemySize + enemyHeading)
	}
	return v
}

func (v *view) mates() []tank   { return v.others[:matesSeen] }
func (v *view) enemies() []tank { return v.others[matesSeen:] }

// bestDrive looks one step ahead, for the drive that leaves the tank at the least cost.
func (v *view) bestDrive(cost func(*tank) float64) float32 {
	best, least := 0, math.Inf(1)
	for choice, drive := range drives {
		next := v.self
		next.Position = v.self.driven(drive, v.others[:])
		if c := cost(&next); c < least {
			best, least = choice, c
		}
	}
	return float32(best)
}

// shortfall is how far a tank is from a place where it can go on pushing.
func (v *view) shortfall(t *tank) float64 {
	const margin = 50
	return max(v.cart.minus(t.Position).length()-(cartReach-margin), 0)
}

// rush drives straight to the cart, and fires at the nearest enemy.
func rush(turn env.Turn) error {
	v := readView(turn.Obs)
	turn.Action[driveHead] = v.bestDrive(v.shortfall)
	turn.Action[fireHead] = holdFire
	if turn.Legal[len(drives)+1] {
		turn.Action[fireHead] = 1
	}
	return nil
}

// The squad's numbers are near the best that a search against rush found. A cost of 1 is that of being one unit
// too far from the cart.
const (
	// It is outmatched if the enemies within threatRange have this much more health than it and its mates near by.
	threatRange, supportRange, lead = 650, 400, 6
	// Each of these is a distance, and the cost of each unit by which it is missed.
	standOff, retreatCost = 490, 1.0
	spacing, crowdingCost = 300, 0.4
	leash, strayingCost   = 400, 0.2

	hurtCost, harmGain = 10, 30 // for each point of health that a shot would take
	cartInFight        = 0.5    // how much the cart matters with an enemy within standOff
)

// squad plays as a team. It spreads out round the cart, to fire past the enemy's shields, and all fire at the tank
// that will fall first. Against greater strength it backs off, and waits for its mates.
func squad(turn env.Turn) error {
	v := readView(turn.Obs)
	outmatched := v.strength(v.enemies(), threatRange) >= v.self.Health+v.strength(v.mates(), supportRange)+lead
	cartCost := 1.0
	if v.strength(v.enemies(), standOff) > 0 {
		cartCost = cartInFight
	}
	turn.Action[driveHead] = v.bestDrive(func(t *tank) float64 {
		return cartCost*v.shortfall(t) + v.formationCost(t) + v.fightCost(t, outmatched)
	})
	turn.Action[fireHead] = holdFire
	fewestShots := math.Inf(1)
	for n, enemy := range v.enemies() {
		shots := float64(enemy.Health) / float64(enemy.damageFrom(v.self.Position))
		if turn.Legal[len(drives)+1+n] && shots < fewestShots {
			turn.Action[fireHead], fewestShots = float32(1+n), shots
		}
	}
	return nil
}

// strength is the health of those tanks that are within a distance.
func (v *view) strength(tanks []tank, distance int64) (health int64) {
	for i := range tanks {
		if tanks[i].Position.minus(v.self.Position).within(distance) {
			health += tanks[i].Health
		}
	}
	return health
}

func (v *view) formationCost(t *tank) (cost float64) {
	for i := range matesSeen {
		if mate := &v.mates()[i]; mate.alive() {
			distance := mate.Position.minus(t.Position).length()
			cost += crowdingCost*max(spacing-distance, 0) + strayingCost*max(distance-leash, 0)
		}
	}
	return cost
}

func (v *view) fightCost(t *tank, outmatched bool) (cost float64) {
	for i := range enemiesSeen {
		enemy := &v.enemies()[i]
		way := enemy.Position.minus(t.Position)
		if !enemy.alive() || !way.within(standOff) {
			continue
		}
		cost += float64(hurtCost*t.damageFrom(enemy.Position) - harmGain*(enemy.damageFrom(t.Position)-shieldedDamage))
		if outmatched {
			cost += retreatCost * (standOff - way.length())
		}
	}
	return cost
}
