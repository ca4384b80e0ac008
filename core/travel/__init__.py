"""Where the body goes: its own gait, and the steering that a way asks for."""
