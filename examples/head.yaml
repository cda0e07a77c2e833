# A head of wavy hair that turns from side to side in a gusty wind. Try `--set hairs=5000`.
name: head
parameters: {hairs: 200, breeze: 3, size: 0.1}
world:
  gravity: [0, 0, -9.81]
  drag: 3
  wind: [breeze*(1 + 0.5*sin(3*t + 20*here.y)), 0, 0]
  spheres: [{attach: head, radius: size}]
bodies:
  - {name: head, driven: true, position: [0, 0, 0], orientation: {yaw: 0.6*(1 - cos(2*t))}}
strands:
  - name: hair
    count: hairs
    particles: 24
    # The last axis leaves the scalp, and the first leads away from the crown.
    points: [0.004*sin(0.8*j), 0.004*(1 - cos(0.8*j)), 0.01*j*(0.8 + 0.4*uniform(i))]
    grow: {sphere: {radius: size, axis: [0.4, 0, 1], angle: 1.3}}
    attach: head
    pinned: 2
    mass: 2e-6
    stretch: 20
    bend: 8e-9
    radius: 0.002
time: {until: 2, every: 0.1}
