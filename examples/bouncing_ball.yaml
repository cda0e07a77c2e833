# A ball that keeps 80% of its speed at each bounce. The bounces never end, but their times add up
# to 4.06 s, so a second event stops the run once they are too low to see.
name: bouncing ball
parameters: {g: 9.81, e: 0.8}
discrete: {bounces: 0}
equations:
  - y'' = -g
initial: {y: 1}
events:
  - {name: bounce, when: y < 0, set: {y': -e*y', bounces: bounces + 1}}
  - {name: rest, when: y'^2/(2*g) + y < 1e-6, stop: true}
time: {until: 10, every: 0.05}
