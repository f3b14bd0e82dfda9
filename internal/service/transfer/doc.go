// Package transfer imports links from files and exports them to files.
//
// An import accepts the exports of other shorteners, plain spreadsheets and Atajo's own exports. Package sheet parses
// the file formats, and package importer validates and stores links. This package is the step between the two: it
// works out what the rows mean, and rejects a file that it could misread.
//
// # The import pipeline
//
// Service.Import, in import.go, runs these steps. The names of a step's files start with the name of the step.
//
//  1. Open (open.go). Detect the format of each file. The rows are never all in memory: each later step that needs
//     them makes its own pass over the files.
//  2. Find the layout (layout*.go). Sample the cells of each column. Then assign a Field to the column, from the
//     user's overrides, its name, its cells and its position. The result is a tableLayout for each table.
//  3. Plan (plan*.go). Settle what depends on more than one row: the order of day and month in dates, links that
//     redirect to other links in the files, rules for a code and for the paths below it, and missing pages of an API
//     response.
//  4. Read each row (read*.go). A rowReader (cells.go) parses the cells, and the row becomes a parsedRow, which holds
//     importer.Records or an error.
//  5. Store (store*.go). Pass the records to package importer in batches.
//  6. Report (report*.go). Add the outcome of each row to the Report.
//
// Steps 1 to 3 write nothing, and find every reason to reject the import as a whole. Steps 4 to 6 share the last
// pass, in which a bad row fails alone.
//
// # Exports
//
// Service.Export, in export.go, writes JSON Lines or CSV in the native format, which native_format.go defines. Every
// export, also of clicks, begins with Service.BeginDownload, which adds it to the audit log.
//
// # Terms
//
//   - A table is a text file, or one worksheet of a workbook.
//   - A native table is one that Atajo exported, and its values are imported unchanged. Any other table is foreign,
//     and its values are cleaned up.
//   - The source of a table is the product that wrote it.
//   - A link's address is the host and the code at which it is visited. Its target is the URL that it redirects to.
package transfer
