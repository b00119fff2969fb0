# GCD's main table: each backbone trained from scratch with each sampling layer.
# Data: ShapeNetPart, or COSEG.
networks:
  pointnet2-fps: {net: pointnet2-seg, sampling: fps}
  pointnet2-gcd: {net: pointnet2-seg, sampling: gcd}
  pointnet2-asnl: {net: pointnet2-seg, sampling: asnl}
  pointnet2-apes: {net: pointnet2-seg, sampling: apes}
  pointcnn-fps: {net: pointcnn-seg, sampling: fps}
  pointcnn-gcd: {net: pointcnn-seg, sampling: gcd}
  pointcnn-asnl: {net: pointcnn-seg, sampling: asnl}
  pointcnn-apes: {net: pointcnn-seg, sampling: apes}
  pointmlp-fps: {net: pointmlp-seg, sampling: fps}
  pointmlp-gcd: {net: pointmlp-seg, sampling: gcd}
  pointmlp-asnl: {net: pointmlp-seg, sampling: asnl}
  pointmlp-apes: {net: pointmlp-seg, sampling: apes}
  pointnext-fps: {net: pointnext-seg, sampling: fps}
  pointnext-gcd: {net: pointnext-seg, sampling: gcd}
  pointnext-asnl: {net: pointnext-seg, sampling: asnl}
  pointnext-apes: {net: pointnext-seg, sampling: apes}
as_trained: true
quick:
  all_networks: {epochs: 4}
