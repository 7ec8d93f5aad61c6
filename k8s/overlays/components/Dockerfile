# In the directory that holds lib/: docker build -f k8s/overlays/components/Dockerfile -t spoor-lib:1 .
FROM busybox:1.37
COPY lib/ /jars/
