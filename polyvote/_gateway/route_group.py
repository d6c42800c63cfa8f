"""What the routes of each API, and of the page, have to work with."""

from dataclasses import dataclass

from polyvote._gateway.access import Access
from polyvote._gateway.detection import Detector
from polyvote._gateway.languages import Languages
from polyvote._gateway.translating import CallTranslator


@dataclass
class RouteGroup:
    _translator: CallTranslator
    _detector: Detector
    _languages: Languages
    _access: Access
