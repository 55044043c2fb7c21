#import "../style.typ": *
#show: sample.with(header: [Care of paper records], number: 3)

= Storing Books and Papers

Paper lasts longest in a room that is cool, dry and dark. Heat speeds up the chemical changes that make pages
brittle, and damp air encourages mould and insects. A steady climate matters more than a perfect one, so an inside
room is usually a better choice than an attic or a cellar.

Loose sheets should be unfolded and laid flat in folders. Remove pins, clips and rubber bands first, since they
leave stains as they age. Newspaper cuttings are acidic and should be kept apart from letters and photographs.

== Routine checks

- Keep the temperature between 13 and 20 degrees.
- Leave at least 15 cm between the lowest shelf and the floor.
- Open a few boxes every spring and look for signs of damp.

If a book gets wet, stand it on end with its pages fanned out and let a current of cool air pass over it. Do not
put it near a heater. When it is almost dry, close it and press it under a light weight for several days.
