// A data type, recursion, a closure that is chosen at run time, a reference, a tuple, and the gradient through them.

!real = tensor<f64>
!bool = tensor<i1>
!list = !graph.adt<@List>
!cell = !graph.ref<!real>
!visit = (!real) -> ()

graph.data @List { Nil(), Cons(!real, !list) }

func.func private @for_each(%visit: !visit, %l: !list) {
  graph.match %l : !list
  case Cons(%head: !real, %tail: !list) {
    func.call @for_each(%visit, %tail) : (!visit, !list) -> ()
    graph.apply %visit(%head) : (!real) -> ()
    graph.yield
  }
  case _ {
    graph.yield
  }
  func.return
}

func.func private @fold(%l: !list, %scale: !real, %multiplies: !bool) -> !real {
  %total = graph.ref_create %scale : (!real) -> !cell
  %visit = graph.if %multiplies -> (!visit) {
    %multiply = graph.lambda (%x: !real) -> () {
      %old = graph.ref_read %total : (!cell) -> !real
      %new = graph.multiply %old, %x : (!real, !real) -> !real
      graph.ref_write %total, %new : (!cell, !real) -> ()
      graph.yield
    }
    graph.yield %multiply : !visit
  } else {
    %overwrite = graph.lambda (%x: !real) -> () {
      %new = graph.multiply %scale, %x : (!real, !real) -> !real
      graph.ref_write %total, %new : (!cell, !real) -> ()
      graph.yield
    }
    graph.yield %overwrite : !visit
  }
  func.call @for_each(%visit, %l) : (!visit, !list) -> ()
  %y = graph.ref_read %total : (!cell) -> !real
  func.return %y : !real
}

func.func @main(%x: tensor<?xf64>, %scale: !real, %multiplies: !bool) -> (tuple<!real, !real>, !real) {
  %nil = graph.construct @List::@Nil() : () -> !list
  %l = graph.scan %nil, %x {carried = 1} : (!list, tensor<?xf64>) -> (!list)
  do (%tail: !list, %head: !real) {
    %longer = graph.construct @List::@Cons(%head, %tail) : (!real, !list) -> !list
    graph.yield %longer : !list
  }
  %y, %dl, %dscale = autodiff.grad @fold(%l, %scale, %multiplies) : (!list, !real, !bool) -> (!real, !list, !real)
  %first = graph.match %dl : !list -> !real
  case Cons(%head: !real, %tail: !list) {
    graph.yield %head : !real
  }
  case Nil() {
    graph.yield %scale : !real
  }
  %pair = graph.tuple %y, %dscale : (!real, !real) -> tuple<!real, !real>
  func.return %pair, %first : tuple<!real, !real>, !real
}
