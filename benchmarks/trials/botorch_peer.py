"""BoTorch's side of the comparison. It runs in an environment of its own, and answers a line of JSON a call.

Inputs come scaled to the unit cube. Each column of `slacks` is how far inside one limit a result lay.
"""

import json
import sys
import warnings

import torch
from botorch.generation.sampling import ConstrainedMaxPosteriorSampling
from botorch.models import GenericDeterministicModel, ModelListGP, SingleTaskGP
from botorch.optim.fit import fit_gpytorch_mll_scipy
from gpytorch.mlls import ExactMarginalLogLikelihood


class Search:
    def __init__(self) -> None:
        self.models: list[SingleTaskGP] = []

    def start(self, seed):
        self.models = []
        torch.manual_seed(int(seed))

    def fit(self, x, slacks):
        """Each fit starts from the last one's settings."""
        earlier, self.models = self.models, [SingleTaskGP(x, -column[:, None]) for column in slacks.T]
        for index, model in enumerate(self.models):
            if earlier:
                for new, old in zip(model.parameters(), earlier[index].parameters(), strict=True):
                    new.data.copy_(old.data)
            fit_gpytorch_mll_scipy(
                ExactMarginalLogLikelihood(model.likelihood, model), options={"maxiter": 40}
            )
            model.eval()

    @torch.no_grad()
    def chance(self, x):
        chances = torch.ones(len(x), dtype=x.dtype)
        for model in self.models:
            posterior = model.posterior(x, observation_noise=True)
            chances *= torch.special.ndtr(-posterior.mean / posterior.variance.sqrt())[:, 0]
        return chances.tolist()

    @torch.no_grad()
    def choose(self, x, costs):
        """Constrained Thompson sampling, as in SCBO. The cost is known, and so needs no model."""
        gain = GenericDeterministicModel(lambda _: -costs[:, None])
        chosen = ConstrainedMaxPosteriorSampling(gain, constraint_model=ModelListGP(*self.models))(x)
        return int((x - chosen).abs().sum(dim=1).argmin())


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    search = Search()
    for line in sys.stdin:
        name, *arrays = json.loads(line)
        answer = getattr(search, name)(*(torch.tensor(each, dtype=torch.float64) for each in arrays))
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
