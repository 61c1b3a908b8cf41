// Programs that strain the runtime.

!real = tensor<f64>
!int = tensor<i64>
!vec = tensor<?xf64>
!list = !graph.adt<@List>

graph.data @List {
  Nil(),
  Cons(!real, !list)
}

// x + n, by n calls that each wait for the next. A negative n never ends.
func.func @climb(%x: !real, %n: !int) -> !real {
  %zero = graph.constant dense<0> : !int
  %done = graph.equal %n, %zero : (!int, !int) -> tensor<i1>
  %r = graph.if %done -> !real {
    graph.yield %x : !real
  } else {
    %one = graph.constant dense<1> : !int
    %unit = graph.constant dense<1.0> : !real
    %m = graph.subtract %n, %one : (!int, !int) -> !int
    %y = func.call @climb(%x, %m) : (!real, !int) -> !real
    %z = graph.add %y, %unit : (!real, !real) -> !real
    graph.yield %z : !real
  }
  func.return %r : !real
}

// Doubles every element until their sum reaches the limit, which zeros never do.
func.func @grow(%x: !vec, %limit: !real) -> !vec {
  %end = graph.while (%y = %x) : (!vec) {
    %sum = graph.sum %y : (!vec) -> !real
    %more = graph.less %sum, %limit : (!real, !real) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%y: !vec) {
    %z = graph.add %y, %y : (!vec, !vec) -> !vec
    graph.yield %z : !vec
  }
  func.return %end : !vec
}

// n copies of x.
func.func @repeat(%x: !real, %n: !int) -> !list {
  %zero = graph.constant dense<0> : !int
  %one = graph.constant dense<1> : !int
  %nil = graph.construct @List::@Nil() : () -> !list
  %end:2 = graph.while (%i = %zero, %l = %nil) : (!int, !list) {
    %more = graph.less %i, %n : (!int, !int) -> tensor<i1>
    graph.yield %more : tensor<i1>
  } do (%i: !int, %l: !list) {
    %j = graph.add %i, %one : (!int, !int) -> !int
    %m = graph.construct @List::@Cons(%x, %l) : (!real, !list) -> !list
    graph.yield %j, %m : !int, !list
  }
  func.return %end#1 : !list
}

func.func @squares(%l: !list) -> !real {
  %r = graph.match %l : !list -> !real
  case Nil() {
    %zero = graph.constant dense<0.0> : !real
    graph.yield %zero : !real
  }
  case Cons(%head: !real, %tail: !list) {
    %rest = func.call @squares(%tail) : (!list) -> !real
    %square = graph.multiply %head, %head : (!real, !real) -> !real
    %sum = graph.add %square, %rest : (!real, !real) -> !real
    graph.yield %sum : !real
  }
  func.return %r : !real
}

func.func @squares_gradient(%l: !list) -> !list {
  %r, %dl = autodiff.grad @squares(%l) : (!list) -> (!real, !list)
  func.return %dl : !list
}

func.func private @repeated_squares(%x: !real, %n: !int) -> !real {
  %l = func.call @repeat(%x, %n) : (!real, !int) -> !list
  %r = func.call @squares(%l) : (!list) -> !real
  func.return %r : !real
}

func.func @long_list(%x: !real, %n: !int) -> (!real, !real) {
  %r, %dx = autodiff.grad @repeated_squares(%x, %n) : (!real, !int) -> (!real, !real)
  func.return %r, %dx : !real, !real
}

// Can fail while a list and a tensor are alive.
func.func @pick(%x: !vec, %i: !int) -> (!real, !list, !vec) {
  %limit = graph.constant dense<100.0> : !real
  %three = graph.constant dense<3> : !int
  %l = func.call @repeat(%limit, %three) : (!real, !int) -> !list
  %y = func.call @grow(%x, %limit) : (!vec, !real) -> !vec
  %r = graph.take %y, %i {axis = 0, mode = "raise"} : (!vec, !int) -> !real
  func.return %r, %l, %y : !real, !list, !vec
}

func.func @fill(%x: !real, %shape: tensor<2xi64>) -> tensor<?x?xf64> {
  %y = graph.dyn_broadcast_to %x, %shape : (!real, tensor<2xi64>) -> tensor<?x?xf64>
  func.return %y : tensor<?x?xf64>
}

func.func @product(%a: tensor<192x192xf32>, %b: tensor<192x192xf32>) -> tensor<192x192xf32> {
  %c = graph.matmul %a, %b : (tensor<192x192xf32>, tensor<192x192xf32>) -> tensor<192x192xf32>
  func.return %c : tensor<192x192xf32>
}

func.func @same(%x: tensor<3xf64>) -> (tensor<3xf64>, tensor<3xf64>, tensor<2xi64>) {
  %c = graph.constant dense<[1, 2]> : tensor<2xi64>
  func.return %x, %x, %c : tensor<3xf64>, tensor<3xf64>, tensor<2xi64>
}

func.func @"free \22 ../%s größer"() {
  func.return
}

func.func @apply(%f: (!real) -> !real, %x: !real) -> !real {
  %y = graph.apply %f(%x) : (!real) -> !real
  func.return %y : !real
}
