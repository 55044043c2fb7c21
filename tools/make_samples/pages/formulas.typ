#import "../style.typ": *
#show: sample.with(paper: "a4", header: [Elementary mechanics], number: 53)

= The Damped Oscillator

A mass hanging from a spring is pulled back toward its resting position by a force proportional to its
displacement. If friction adds a force proportional to its velocity, the motion obeys the equation

#formula(
  `m \frac{d^{2}x}{dt^{2}} + c \frac{dx}{dt} + kx = 0`,
  $ m (d^2 x) / (d t^2) + c (d x) / (d t) + k x = 0 $,
)

Trying an exponential solution leads to a quadratic equation, whose two roots are

#formula(
  `r = \frac{-c \pm \sqrt{c^{2} - 4mk}}{2m}`,
  $ r = (-c plus.minus sqrt(c^2 - 4 m k)) / (2 m) $,
)

When friction is weak, the roots are complex. The mass then swings back and forth with an amplitude that shrinks
by the same factor in every cycle:

#formula(
  `x(t) = A e^{-\gamma t} \cos(\omega t + \varphi)`,
  $ x(t) = A e^(-gamma t) cos(omega t + phi) $,
)

The frequency is slightly lower than it would be without friction:

#formula(`\omega = \sqrt{\frac{k}{m} - \gamma^{2}}`, $ omega = sqrt(k / m - gamma^2) $)

If the mass is released from rest, all of its energy starts in the spring. By the time the motion has died away,
friction has turned the whole of that energy into heat:

#formula(
  `\int_{0}^{\infty} c v^{2} dt = \frac{1}{2} k x_{0}^{2}`,
  $ integral_0^oo c v^2 d t = 1 / 2 k x_0^2 $,
)

This total does not depend on the strength of the friction, which decides only how quickly the energy is lost.
