FROM python:3.12-slim

# A HuggingFace Space runs its container as uid 1000.
RUN useradd --create-home --uid 1000 user
USER 1000
ENV HOME=/home/user \
    container=oci \
    AGENTMEMORY_HOST=0.0.0.0 \
    PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1

# Made by the user, so that .venv can be written and a volume on the data folder is theirs.
RUN mkdir -m 700 /home/user/app /home/user/.agentmemory
WORKDIR /home/user/app
COPY --chown=1000:1000 requirements.txt requirements-postgres.txt pyproject.toml README.md LICENSE start.sh sync.py ./
COPY --chown=1000:1000 src src
COPY --chown=1000:1000 viewer viewer

# Through bash, since an upload to a Space can drop the executable bit.
# The model is part of the image, since a Space loses its disk at every restart.
RUN bash start.sh --install-only \
    && .venv/bin/python -m pip install --quiet --no-deps --requirement requirements-postgres.txt \
    && .venv/bin/python -c "from agentmemory.providers import local as m; m.load_local_model(m.DEFAULT_MODEL)"
ENV PATH=/home/user/app/.venv/bin:$PATH

EXPOSE 3111
HEALTHCHECK --interval=30s --timeout=10s --start-period=5m \
    CMD ["python", "-c", "from agentmemory.common import home; from urllib import request as r; r.build_opener(r.ProxyHandler({})).open(home.running_server_url(home.data_home()) + '/agentmemory/livez')"]
CMD ["bash", "start.sh"]
