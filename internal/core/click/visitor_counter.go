package click

// visitorCounter collects the Visitors of a Summary. The zero value is empty.
type visitorCounter struct {
	// hashes is a hash table with linear probing, in which 0 is a free slot. Its length is a
	// power of two. It is several times as fast as a map.
	hashes  []VisitorHash
	shift   int // 32 minus the bits of a slot's index
	count   int
	hasZero bool

	// sample replaces hashes once there are too many. For each prefix, it holds the lowest hash
	// plus one, or 0.
	sample *[1 << VisitorSampleBits]uint64
}

const initialVisitorSlotBits = 8

func (c *visitorCounter) add(hash VisitorHash) {
	if c.sample != nil {
		lowest := &c.sample[hash>>(32-VisitorSampleBits)]
		if *lowest == 0 || uint64(hash) < *lowest {
			*lowest = uint64(hash) + 1
		}
		return
	}
	if 2*c.count >= len(c.hashes) {
		c.grow()
	}
	if c.insert(hash) {
		c.count++
	}
	if c.count > MaxCountedVisitors {
		all := c.visitors().Hashes
		*c = visitorCounter{sample: new([1 << VisitorSampleBits]uint64)}
		for _, hash := range all {
			c.add(hash)
		}
	}
}

// insert adds a hash to the table, and reports whether it is new.
func (c *visitorCounter) insert(hash VisitorHash) bool {
	if hash == 0 {
		isNew := !c.hasZero
		c.hasZero = true
		return isNew
	}
	const goldenRatio = 0x9e3779b1 // as a multiplier, it spreads any hashes over the first bits
	for slot := int(hash * goldenRatio >> c.shift); ; slot = (slot + 1) & (len(c.hashes) - 1) {
		switch c.hashes[slot] {
		case hash:
			return false
		case 0:
			c.hashes[slot] = hash
			return true
		}
	}
}

func (c *visitorCounter) grow() {
	old := c.hashes
	if old == nil {
		c.shift = 32 - initialVisitorSlotBits
	} else {
		c.shift--
	}
	c.hashes = make([]VisitorHash, 1<<(32-c.shift))
	for _, hash := range old {
		if hash != 0 {
			c.insert(hash)
		}
	}
}

func (c *visitorCounter) visitors() Visitors {
	visitors := Visitors{IsSample: c.sample != nil}
	if visitors.IsSample {
		for _, lowest := range c.sample {
			if lowest != 0 {
				visitors.Hashes = append(visitors.Hashes, VisitorHash(lowest-1))
			}
		}
		return visitors
	}
	if c.hasZero {
		visitors.Hashes = append(visitors.Hashes, 0)
	}
	for _, hash := range c.hashes {
		if hash != 0 {
			visitors.Hashes = append(visitors.Hashes, hash)
		}
	}
	return visitors
}
