"""The bundled font, which shows Chinese and Japanese on a machine that has none of its own."""

import io
import re
from importlib.resources import files

EAST_ASIAN_FONT = str(files("noto_cjk_sans_jp_regular") / "NotoSansCJKjp-Regular.otf")
EAST_ASIAN = re.compile("[\u2e80-\ud7af\uf900-\ufaff\ufe30-\uffef\U00020000-\U0003ffff]")


def font_for(text: str) -> bytes | None:
    """A web font of just the text's East Asian characters, if it has any."""
    if not (characters := set(EAST_ASIAN.findall(text))):
        return None
    from fontTools import subset

    options = subset.Options(flavor="woff", layout_features=[], hinting=False)
    font, buffer = subset.load_font(EAST_ASIAN_FONT, options), io.BytesIO()
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(characters))
    subsetter.subset(font)
    subset.save_font(font, buffer, options)
    return buffer.getvalue()
