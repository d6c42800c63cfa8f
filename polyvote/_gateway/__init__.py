"""The HTTP gateway: LibreTranslate's and DeepL's APIs in front of a runner, and a front page."""
