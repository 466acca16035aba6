"""Everything that talks to MLflow."""

import os

# These stop MLflow from calling anyone but the store. It reads them as it loads, so they are set
# before any module of this package can import it.
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_MODEL_CATALOG_URI="")
