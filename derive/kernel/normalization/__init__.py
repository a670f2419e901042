"""The translation of terms to normal forms. Each side condition is checked before the algebra that needs it."""
