package click

import "atajo/internal/core/link"

// packedClick is a Click with its strings replaced by dictionary indexes. It has no
// pointers, so it is cheap to copy and the garbage collector does not scan it.
type packedClick struct {
	id      EventID
	group   int32 // the id of the click's group in a Batcher
	visitor VisitorHash
	target  TargetID
	names   [NumDimensions]nameID
	quarter uint8 // which quarter of its hour, from 0 to 3
	// hasTarget is false while the click still lacks what setTarget gives it.
	hasTarget bool
}

// unnamedBot stands for a bot's name that the dictionary rejects.
const unnamedBot = "(unknown)"

func (c *packedClick) isBot() bool { return c.names[BotNames] != noName }

// setNames gives c the visitor and the names of a click.
func (c *packedClick) setNames(click *Click, names *dictionary) {
	if click.Bot != "" {
		c.names[BotNames] = names.intern(BotNames, click.Bot)
		if !c.isBot() {
			c.names[BotNames] = names.intern(BotNames, unnamedBot)
		}
		return
	}
	c.visitor = click.Visitor
	c.names[Referrers] = names.intern(Referrers, click.Referrer)
	c.names[Countries] = names.intern(Countries, click.Country)
	c.names[Cities] = names.intern(Cities, click.City)
	c.names[Languages] = names.intern(Languages, click.Language)
	c.names[Browsers] = names.intern(Browsers, click.Browser)
	c.names[Systems] = names.intern(Systems, click.System)
	c.names[Devices] = names.intern(Devices, click.Device)
	c.names[UTMSources] = names.intern(UTMSources, click.UTM.Source)
	c.names[UTMMediums] = names.intern(UTMMediums, click.UTM.Medium)
	c.names[UTMCampaigns] = names.intern(UTMCampaigns, click.UTM.Campaign)
	if click.Target != "" {
		c.names[Targets] = names.intern(Targets, TargetName(click.Target))
	}
}

// packedTarget is what a click takes from the target that it got.
type packedTarget struct {
	id  TargetID
	utm [UTMCampaigns - UTMSources + 1]nameID
}

func packTarget(route *link.Route, url string, names *dictionary) packedTarget {
	utm := UTMOfTarget(route, url)
	return packedTarget{
		id: TargetIDOf(url),
		utm: [...]nameID{
			names.intern(UTMSources, utm.Source),
			names.intern(UTMMediums, utm.Medium),
			names.intern(UTMCampaigns, utm.Campaign),
		},
	}
}

// setTarget gives c a target, and those of its UTM values that the visit lacked. It
// must follow setNames.
func (c *packedClick) setTarget(target *packedTarget) {
	c.hasTarget = true
	c.target = target.id
	for i, id := range target.utm {
		if d := UTMSources + Dimension(i); c.names[d] == emptyNameID(d) {
			c.names[d] = id
		}
	}
}
