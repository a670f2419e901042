"""Arrange segments into sections and runs of relations, and classify the prose around them."""
