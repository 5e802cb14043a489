FROM python:3.11-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 CREDENCE_DATA_DIR=/data

COPY . /source
# As a constraint, the lock pins versions without bringing in the tools that only tests need.
RUN pip install --constraint /source/requirements.lock /source \
    && chmod -R a+rX /source/deploy \
    && useradd --create-home --uid 1000 credence \
    && install -d -o credence -g credence -m 700 /data

USER credence
WORKDIR /home/credence
EXPOSE 8000
CMD ["sh", "/source/deploy/start.sh"]
