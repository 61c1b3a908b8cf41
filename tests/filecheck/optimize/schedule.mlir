// RUN: pullback-opt %s --split-input-file -p schedule | filecheck %s

// What a schedule gives stays, and the rest is filled in.
// CHECK-LABEL: func.func @product
// CHECK: schedule {order = ["m", "n", "k"], tile = {m = 3, n = 8}, lanes = 4, pack_left = false, pack_right = true, panels = 2, parallel = true, prefetch = false, slice = 0, split_depth = 1, split_rows = 2, unroll = 1} {
func.func @product(%a: tensor<9x5xf32>, %b: tensor<5x16xf32>) -> tensor<9x16xf32> {
  %c = tsr.kernel (%x = %a, %y = %b) : (tensor<9x5xf32>, tensor<5x16xf32>) -> tensor<9x16xf32>
      schedule {lanes = 4, tile = {m = 3, n = 8}, pack_right = true, split_rows = 2} {
    %p = tsr.contract %x, %y {spec = "mk,kn->mn"} : (tensor<9x5xf32>, tensor<5x16xf32>) -> tensor<9x16xf32>
    graph.yield %p : tensor<9x16xf32>
  }
  func.return %c : tensor<9x16xf32>
}

// -----

// Axes that run through memory as one are one loop, and a dynamic sum is cut when it runs.
// CHECK-LABEL: func.func @total
// CHECK: schedule {order = ["d0d1"], tile = {}, lanes = {{[0-9]+}}, partials = "dynamic", tasks = {{.*}}, unroll = 1} {
func.func @total(%a: tensor<?x7xf64>) -> tensor<f64> {
  %s = tsr.kernel (%x = %a) : (tensor<?x7xf64>) -> tensor<f64> {
    %t = tsr.sum %x {axes = [0, 1]} : (tensor<?x7xf64>) -> tensor<f64>
    graph.yield %t : tensor<f64>
  }
  func.return %s : tensor<f64>
}
