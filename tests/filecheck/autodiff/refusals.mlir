// RUN: pullback-opt %s -p differentiate --split-input-file --verify-diagnostics

func.func @endless(%x: tensor<f64>) -> tensor<f64> {
  // expected-error @+1 {{reaches this transformation of itself}}
  %y, %dx = autodiff.grad @endless(%x) : (tensor<f64>) -> (tensor<f64>, tensor<f64>)
  func.return %dx : tensor<f64>
}

// -----

func.func @twice(%x: tensor<f64>, %cell: !graph.ref<tensor<f64>>) -> tensor<f64> {
  %store = graph.lambda (%t: tensor<f64>) -> tensor<f64> {
    graph.ref_write %cell, %t : (!graph.ref<tensor<f64>>, tensor<f64>) -> ()
    graph.yield %t : tensor<f64>
  }
  %f = graph.lambda (%t: tensor<f64>) -> tensor<f64> {
    // expected-error @+1 {{a checkpoint runs twice, so it cannot use references}}
    %y = autodiff.checkpoint %store(%t) : (tensor<f64>) -> tensor<f64>
    graph.yield %y : tensor<f64>
  }
  %y, %dx = autodiff.grad %f(%x) : (tensor<f64>) -> (tensor<f64>, tensor<f64>)
  func.return %dx : tensor<f64>
}
