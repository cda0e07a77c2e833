# A motor too weak to lift a pendulum swings it back and forth until it stands upright.
#   hooke optimize examples/swing_up.yaml -o swung.yaml
#   hooke run swung.yaml
name: swing_up
parameters:
  g: 9.81
  knots[i]: 0.1 for i in 0..40
tables:
  motor: {from: 0, to: 4, y: knots}
equations:
  - theta'' = -g*sin(theta) - 0.1*theta' + motor(t)
initial: {theta: 0}
outputs:
  torque: motor(t)
integrator: {dt: 0.01}
time: {until: 4}
optimize:
  vary: {knots: {min: -4, max: 4}}  # Holding it level would take 9.81.
  minimize: (theta - pi)^2 + 0.1*theta'^2 + 0.001*integral(torque^2)
  iterations: 1000
