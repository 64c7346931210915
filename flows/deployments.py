"""The flows that `palate up` serves, and the process that serves them: `python -m palate.flows.deployments`."""

from palate.tasks.serving.deployments import launcher, serve_deployments

# Each deployment's name, and where its flow is. A new flow joins by one line.
FLOWS = {
    "picks": "palate.flows.taste:run",
    "demo": "palate.flows.taste:demo",
    "nightly": "palate.flows.refresh:refresh",
    "rollback": "palate.flows.rollback:rollback",
}
launch = launcher(FLOWS)

if __name__ == "__main__":
    serve_deployments(FLOWS, nightly="nightly", entrypoint="palate.flows.deployments.launch")
