# Waves of wind run across a lawn. Each blade has its own height, stiffness and lean.
name: grass
parameters: {blades: 400, breeze: 2}
world:
  gravity: [0, 0, -9.81]
  drag: 6
  wind: ["breeze*(1 - cos(4*t - 6*here.x))*min(t, 1)", 0, 0]
strands:
  - name: grass
    count: blades
    particles: 8
    to: ["0.02*normal(i, 1)", "0.02*normal(i, 2)", 0.15 + 0.1*uniform(i)]
    grow: {plane: {size: 1}}
    pinned: 2
    mass: 2e-4
    stretch: 100
    bend: 5e-5*(1 + uniform(i, 3))
    damping: 0.01
time: {until: 3, every: 0.1}
