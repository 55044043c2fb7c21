"""`pagerush explain`: what each stage made of a page, as one HTML file."""
