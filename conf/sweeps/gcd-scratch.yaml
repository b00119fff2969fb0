# GCD's main table: each backbone trained from scratch with each sampling layer.
# Data: ScanObjectNN, or ModelNet40.
networks:
  pointnet2-fps: {net: pointnet2, sampling: fps}
  pointnet2-gcd: {net: pointnet2, sampling: gcd}
  pointnet2-asnl: {net: pointnet2, sampling: asnl}
  pointnet2-apes: {net: pointnet2, sampling: apes}
  pointcnn-fps: {net: pointcnn, sampling: fps}
  pointcnn-gcd: {net: pointcnn, sampling: gcd}
  pointcnn-asnl: {net: pointcnn, sampling: asnl}
  pointcnn-apes: {net: pointcnn, sampling: apes}
  pointmlp-fps: {net: pointmlp, sampling: fps}
  pointmlp-gcd: {net: pointmlp, sampling: gcd}
  pointmlp-asnl: {net: pointmlp, sampling: asnl}
  pointmlp-apes: {net: pointmlp, sampling: apes}
  pointnext-fps: {net: pointnext, sampling: fps}
  pointnext-gcd: {net: pointnext, sampling: gcd}
  pointnext-asnl: {net: pointnext, sampling: asnl}
  pointnext-apes: {net: pointnext, sampling: apes}
as_trained: true
quick:
  all_networks: {epochs: 4}
