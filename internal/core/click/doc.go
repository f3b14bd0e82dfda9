// Package click defines the values that the click pipeline passes along, and
// their binary encoding. It does no I/O.
//
// Clicks are summed in three steps:
//
//   - A [Click] is one redirect. Its address and headers have already been
//     reduced to a [VisitorHash] and a few names, such as a country.
//   - A [Batcher] sums clicks into one encoded aggregate for each [Subject] and
//     hour, and packs those into batches. A [Batch] is what goes to the spool,
//     to Kafka and to the database. Each aggregate in it is an [Entry].
//   - An [Aggregate] merges encoded aggregates in memory. The result is either
//     encoded again and stored as a rollup, or read to answer a query.
//
// An aggregate has a bounded size, however many clicks it covers. It holds exact
// counts for each quarter-hour, the most frequent names of each [Dimension], an
// estimate of the distinct visitors and, unless its subject is a single link,
// the most clicked links.
//
// A batch also carries the same clicks one by one, packed in a [Block]. Blocks make
// up the click log. A [Merger] sorts them by link for storage, and a [Matcher] picks
// the clicks of a [Selection] from them. [Summarize] then counts those clicks, or
// a [Pager] lists the newest, each as an [Event].
//
// The encoding is Protocol Buffers. docs/click-batch.proto has the schema.
package click
