"""A bar chart as SVG."""

from collections.abc import Mapping
from html import escape

_LABELS, _BARS, _NOTES, _ROW = 290, 400, 130, 28


def bar_chart(title: str, values: Mapping[str, float], baseline: str, ours: tuple[str, ...]) -> str:
    """Each bar says how many times `baseline` it is. Those whose names start as in `ours` stand out."""
    width, height = _LABELS + _BARS + _NOTES, _ROW * (len(values) + 2)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"',
        ' font-family="sans-serif" font-size="13">',
        f'<rect width="{width}" height="{height}" fill="#fff"/>',
        f'<text x="12" y="22" font-weight="bold">{escape(title)}</text>',
    ]
    for row, (name, value) in enumerate(sorted(values.items(), key=lambda item: item[1])):
        y, length = _ROW * (row + 2), round(_BARS * value / max(values.values()))
        colour = "#2563c9" if name.startswith(ours) else "#9aa3af"
        parts += [
            f'<text x="{_LABELS - 8}" y="{y}" text-anchor="end">{escape(name.replace("`", ""))}</text>',
            f'<rect x="{_LABELS}" y="{y - 14}" width="{length}" height="19" fill="{colour}"/>',
            f'<text x="{_LABELS + length + 6}" y="{y}">{value:,.0f} ({value / values[baseline]:.1f}x)</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])
