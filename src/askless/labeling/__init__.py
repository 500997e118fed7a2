"""The use cases behind the page and the terminal: assigning, answering, correcting, reviewing."""
