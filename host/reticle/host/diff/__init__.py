"""What a change did: plays journeys that reach its lines on the base and on the working tree, and compares them."""
