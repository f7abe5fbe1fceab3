image:
  registry: localhost
  repository: seatkeeper
  tag: lab
  pullPolicy: Never
