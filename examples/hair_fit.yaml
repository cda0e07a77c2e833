# A clamped hair is let go from level, and a camera follows its tip. The fit finds its bending
# stiffness and the air's drag from that motion.
# The data is made up, from this model with half a millimetre of noise: an EI of 2e-5 and a drag of 1.5.
#   hooke optimize examples/hair_fit.yaml
name: hair fit
parameters: {ei: 4e-5, drag: 0.5}
world: {gravity: [0, -9.81], drag: drag}
strands:
  - {name: hair, particles: 20, from: [0, 0], to: [0.2, 0], mass: 2e-4, stretch: 100, bend: ei,
     pinned: 2}
outputs:
  tip_x: hair[19].x
  tip_y: hair[19].y
integrator: {dt: 1/600}
time: {until: 1, every: 1/50}
optimize:
  vary: {ei: {log: true}, drag: {log: true}}
  fit: {file: hair_fit.csv}
