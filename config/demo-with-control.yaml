# The demo, with the control that shows how much of a curriculum's lead comes from its repeated warm-up alone.
extends: demo
name: demo-with-control
systems: [vanilla, fixed, dynamic, restarts-only, mert]
