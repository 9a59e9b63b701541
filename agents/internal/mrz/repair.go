package mrz

// Cell says how unlike each character of the Alphabet one position of a picture looks, as a negative log likelihood.
type Cell [len(Alphabet)]float32
