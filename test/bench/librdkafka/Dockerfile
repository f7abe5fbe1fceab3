ARG BASE_IMAGE=docker.io/library/python:3.13-slim
FROM $BASE_IMAGE
COPY target consumer.py /app/
USER 1000
ENTRYPOINT ["python3", "-u", "/app/consumer.py"]
