// The page template. It sets a body and derives that body's known text from the same content.

// Typesets `body`, but puts `known` in the known text in its place.
#let reads-as(known, body) = block(width: 100%, metadata(known) + body)

// A display formula, with the LaTeX that transcribes it.
#let formula(latex, equation) = reads-as(latex.text, equation)

// The words of some content in reading order, with a line for each paragraph, item and table row.
#let plain(it) = {
  let kind = it.func()
  let each(children) = children.map(plain).sum(default: "")
  let own-line(words) = "\n" + words + "\n"
  if kind == text { it.text }
  else if kind == raw { own-line(it.text) }
  else if it == [ ] or kind == h { " " }
  else if kind in (parbreak, colbreak, v) { "\n" }
  else if kind in (strong, emph, table.cell) { plain(it.body) }
  else if kind == figure {
    let parts = (it.body, it.caption.body).map(plain).map(own-line)
    if it.at("kind", default: auto) == table { parts.rev().sum() } else { parts.sum() }
  }
  else if kind == block and it.body.has("children") and it.body.children.first().func() == metadata {
    own-line(it.body.children.first().value)
  }
  else if kind in (title, heading, list.item, block, align, columns) { own-line(plain(it.body)) }
  else if it.has("child") { plain(it.child) }
  else if it.has("children") { each(it.children) }
  else { panic("no known text for " + repr(kind)) }
}

// A ruled table from an array of rows, of which the first `head` are set in bold.
#let ruled(rows, head: 1, ..options) = {
  let known = rows.map(row => row.map(cell => plain([#cell])).join(" ")).join("\n")
  reads-as(known, align(center, {
    show table.cell: it => if it.y < head { strong(it) } else { it }
    table(
      stroke: 0.5pt,
      inset: (x: 8pt, y: 5.5pt),
      fill: (_, y) => if y < head { luma(232) },
      align: (x, _) => horizon + if x == 0 { left } else { right },
      ..options,
      ..rows.flatten().map(cell => [#cell]),
    )
  }))
}

#let sample(
  paper: "us-letter",
  font: "Liberation Serif",
  size: 11pt,
  lang: "en",
  header: none,
  number: none,
  body,
) = {
  set document(date: none)
  set page(
    paper: paper,
    margin: (x: 1.35in, y: 1.2in),
    header: { text(9pt, header); v(-6pt); line(length: 100%, stroke: 0.4pt) },
    footer: align(center, text(10pt)[#number]),
  )
  set text(font: font, size: size, lang: lang, hyphenate: false, fallback: false)
  set par(justify: true, leading: 0.95em, spacing: 1.8em)
  set list(indent: 1em)
  set figure(numbering: none, gap: 1em)
  show title: set block(below: 1.2em)
  show heading: set block(above: 1.7em, below: 1.1em)
  show figure: set block(spacing: 1.8em)
  show figure.where(kind: table): set figure.caption(position: top)
  show math.equation: set text(font: "New Computer Modern Math")
  show raw: set text(font: "Liberation Mono", size: 10pt)
  [#metadata(plain(body)) <known>]
  body
}
