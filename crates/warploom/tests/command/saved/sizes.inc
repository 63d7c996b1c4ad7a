! Sizes
      integer, parameter :: n = 4
      integer, parameter :: start = 1 + &
        1
