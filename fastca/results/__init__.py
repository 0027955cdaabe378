"""What a fit returns: clouds of points and their summary."""
