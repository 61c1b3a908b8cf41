// A recursive network over expression trees. It has a vector for each kind of leaf and a matrix for each kind of
// operator, so its shape follows that of each input.

!real = tensor<f32>
!state = tensor<16xf32>
!operator = tensor<16x32xf32>
!weights = tuple<tensor<2x16xf32>, !operator, !operator, tensor<16x16xf32>, !state>
!tree = !graph.adt<@Tree>

graph.data @Tree {
  Literal(tensor<i64>),
  And(!tree, !tree),
  Or(!tree, !tree),
  Not(!tree)
}

func.func private @encode(%weights: !weights, %tree: !tree) -> !state {
  %combine = graph.lambda (%w: !operator, %left: !tree, %right: !tree) -> !state {
    %a = func.call @encode(%weights, %left) : (!weights, !tree) -> !state
    %b = func.call @encode(%weights, %right) : (!weights, !tree) -> !state
    %both = graph.concatenate %a, %b {axis = 0} : (!state, !state) -> tensor<32xf32>
    %y = graph.matmul %w, %both : (!operator, tensor<32xf32>) -> !state
    graph.yield %y : !state
  }
  %sum = graph.match %tree : !tree -> !state
  case Literal(%value: tensor<i64>) {
    %table = graph.tuple_get %weights {index = 0} : (!weights) -> tensor<2x16xf32>
    %y = graph.getitem %table, %value : (tensor<2x16xf32>, tensor<i64>) -> !state
    graph.yield %y : !state
  }
  case And(%left: !tree, %right: !tree) {
    %w = graph.tuple_get %weights {index = 1} : (!weights) -> !operator
    %y = graph.apply %combine(%w, %left, %right) : (!operator, !tree, !tree) -> !state
    graph.yield %y : !state
  }
  case Or(%left: !tree, %right: !tree) {
    %w = graph.tuple_get %weights {index = 2} : (!weights) -> !operator
    %y = graph.apply %combine(%w, %left, %right) : (!operator, !tree, !tree) -> !state
    graph.yield %y : !state
  }
  case Not(%inner: !tree) {
    %w = graph.tuple_get %weights {index = 3} : (!weights) -> tensor<16x16xf32>
    %a = func.call @encode(%weights, %inner) : (!weights, !tree) -> !state
    %y = graph.matmul %w, %a : (tensor<16x16xf32>, !state) -> !state
    graph.yield %y : !state
  }
  %state = graph.tanh %sum : (!state) -> !state
  func.return %state : !state
}

// Positive if the network takes the expression to be true.
func.func @score(%weights: !weights, %tree: !tree) -> !real {
  %state = func.call @encode(%weights, %tree) : (!weights, !tree) -> !state
  %readout = graph.tuple_get %weights {index = 4} : (!weights) -> !state
  %score = graph.matmul %readout, %state : (!state, !state) -> !real
  func.return %score : !real
}

// The logistic loss. The sign is 1 for a true expression and -1 for a false one.
func.func private @loss(%weights: !weights, %tree: !tree, %sign: !real) -> !real {
  %score = func.call @score(%weights, %tree) : (!weights, !tree) -> !real
  %margin = graph.multiply %sign, %score : (!real, !real) -> !real
  %error = graph.negative %margin : (!real) -> !real
  %zero = graph.constant dense<0.0> : !real
  %loss = graph.logaddexp %zero, %error : (!real, !real) -> !real
  func.return %loss : !real
}

func.func @loss_and_gradients(%weights: !weights, %tree: !tree, %sign: !real) -> (!real, !weights) {
  %loss, %gradients = autodiff.grad @loss(%weights, %tree, %sign) {wrt = [0]}
      : (!weights, !tree, !real) -> (!real, !weights)
  func.return %loss, %gradients : !real, !weights
}
