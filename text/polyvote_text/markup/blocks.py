"""The HTML elements that no sentence runs across, in a page and in a message alike."""


def names(spaced: str) -> frozenset[str]:
    return frozenset(spaced.split())


# The start of one of these also ends a <p> that is open.
ENDS_PARAGRAPH = names(
    "address article aside blockquote center dd details dialog div dl dt fieldset figcaption "
    "figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr li main menu nav ol p pre section "
    "summary table ul"
)
# Any other element, a custom one included, is inline, as it is in a browser.
BLOCKS = ENDS_PARAGRAPH | names(
    "audio base body br button canvas caption col colgroup head html iframe legend link meta "
    "noscript object optgroup option select tbody td template textarea tfoot th thead title tr "
    "video"
)
# Programs' messages use these within a sentence, as in "Accept the <link>terms</link>".
INLINE_IN_A_MESSAGE = names("audio br button link select video")
