- id: lcmt-check
  name: check translations against the glossary
  description: Finds missing terms, banned words, and lost placeholders, tags and numbers.
  entry: lcmt check
  language: python
  files: (?i)\.(po|xlf|xliff|sdlxliff|mqxliff|mxliff|tmx)$
  # One process loads the lexicons once, and ends with one count by term.
  require_serial: true
