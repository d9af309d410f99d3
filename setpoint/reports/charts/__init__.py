"""Plotly figures as plain dicts: `plotly.graph_objects` takes longer to import than a run takes."""
