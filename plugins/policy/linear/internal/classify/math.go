package classify

import "math"

// ln is the natural logarithm of a positive number. Unlike math.Log, it gives
// the same bits on every architecture.
func ln(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	z := (fraction - math.Sqrt2/2) / (fraction + math.Sqrt2/2)
	square, series := z*z, 0.0
	for n := 11.0; n > 0; n -= 2 {
		series = float64(series*square) + 2/n
	}
	return float64(z*series) + float64((float64(exponent)-0.5)*math.Ln2)
}

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// damped is the value of a term that occurs count times.
func damped(count int32) float32 {
	if count == 1 {
		return 1
	}
	return float32(1 + ln(float64(count)))
}

// rarityUnit is the step in which inverse document frequency is stored.
const rarityUnit = 1.0 / 8

// rarity is the inverse document frequency of a feature in count of the rows.
func rarity(count, rows int) uint8 {
	return uint8(float64((1+ln(float64(1+rows)/float64(1+count)))/rarityUnit) + 0.5)
}

func scaleOf(rarity uint8) float32 { return float32(rarity) * rarityUnit }
