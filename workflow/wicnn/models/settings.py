"""Settings of the networks and of their training. Planning the grid reads these, so JAX stays out."""

from typing import Literal

from pydantic import Field

from wicnn.schema import Settings


class GafCnnSettings(Settings):
    """The WI-CNN paper's network, on Gramian angular fields."""

    kind: Literal["gaf_cnn"] = "gaf_cnn"
    first_channels: int = Field(8, ge=1, le=256)
    second_channels: int = Field(16, ge=1, le=256)
    dense: int = Field(64, ge=1, le=4096)


class WdcnnSettings(Settings):
    """WDCNN as published (Zhang et al. 2017), on raw windows."""

    kind: Literal["wdcnn"] = "wdcnn"


class VggSettings(Settings):
    """VGG16 on spectrograms. The defaults are the published network."""

    kind: Literal["vgg"] = "vgg"
    width: float = Field(1.0, ge=1 / 64, le=2, description="factor on every convolution's channels")
    dense: int = Field(4096, ge=1, le=8192)
    dropout: float = Field(0.5, ge=0, lt=1)


class LinearSettings(Settings):
    """Logistic regression on centred features."""

    kind: Literal["linear"] = "linear"
    l2: float = Field(1.0, ge=0, le=1e6, description="penalty on the weights; 1 / C of scikit-learn")


class TrainingSettings(Settings):
    """AdamW with a linear warm-up and cosine decay to zero."""

    epochs: int = Field(100, ge=1, le=100_000)
    batch_size: int = Field(32, ge=1, le=65_536)
    learning_rate: float = Field(2e-3, gt=0, le=10)
    weight_decay: float = Field(0.0, ge=0, le=100, description="on kernels, not on biases or scales")
    warmup: float = Field(0.0, ge=0, lt=1, description="fraction of all steps")
