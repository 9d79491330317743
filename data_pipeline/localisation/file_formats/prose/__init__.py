"""HTML, Markdown and DOCX: formats in which a translation takes the place of its source."""
