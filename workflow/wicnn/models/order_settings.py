"""Settings of `order_net`, `envelope_rule` and their encoder. Planning reads these, so JAX stays out."""

from typing import Literal

from pydantic import Field

from wicnn.schema import Settings


class OrdersSettings(Settings):
    """Envelope lines at the bearing's fault orders and, for a known machine, spectrum and kurtosis."""

    kind: Literal["orders"] = "orders"
    known_machine: bool | Literal["auto"] = Field("auto", description="false leaves out the spectrum")
    spectrum_bins: int = Field(256, ge=16, le=8192, description="many only if speed and load stay the same")
    kurtosis_bins: int = Field(32, ge=0, le=512, description="of the spectral kurtosis; 0 leaves it out")
    speed_tolerance: float = Field(0.06, ge=0, le=0.2, description="of the stated speed, slip included")


class OrderNetSettings(Settings):
    """A fault detector that knows no machine, and an expert on the machine if there is a known one."""

    kind: Literal["order_net"] = "order_net"
    hidden: int = Field(64, ge=1, le=4096, description="units of the expert")
    drift: float = Field(1.2, ge=0, le=10, description="spread of smooth changes to the training spectra")
    jitter: float = Field(0.8, ge=0, le=10, description="spread of the noise on each input of the expert")


class EnvelopeRuleSettings(Settings):
    """Classical envelope analysis, with nothing to train."""

    kind: Literal["envelope_rule"] = "envelope_rule"
    threshold_db: float = Field(4.0, gt=0, le=60, description="typical height of a fault's harmonics")
