name: kitchen
split: true
paths:
  food:
  - order
  rest:
  - chat
fields:
  dish:
    tagged: true
  price:
    kinds:
    - money
  tip:
    kinds:
    - money
off_topic:
- chat
always_fields:
- money
document:
  type: menu
  marks:
  - order
  min_types: 9
  unlike: []
summary:
  dish:
    field: dish
    pick: first
review_below: 0.5
